// The device extensions under which the layer swaps.
//
// To add one, list its commands in dispatch.h, and hook those that draw, bind or write a buffer. A test checks that
// none is missing from the list.
#include "device_facts.h"

#include <cstring>

namespace predraw {
namespace {

// A vendor's prefix, and names between spaces.
// clang-format off
constexpr std::pair<const char *, const char *> reviewed_extensions[] = {
    {"VK_KHR_",
     " 16bit_storage 8bit_storage acceleration_structure bind_memory2 buffer_device_address calibrated_timestamps"
     " compute_shader_derivatives cooperative_matrix copy_commands2 create_renderpass2 dedicated_allocation"
     " deferred_host_operations depth_clamp_zero_one depth_stencil_resolve descriptor_update_template device_group"
     " display_swapchain draw_indirect_count driver_properties dynamic_rendering dynamic_rendering_local_read"
     " external_fence external_fence_fd external_memory external_memory_fd external_semaphore external_semaphore_fd"
     " format_feature_flags2 fragment_shader_barycentric fragment_shading_rate get_memory_requirements2"
     " global_priority image_format_list imageless_framebuffer incremental_present index_type_uint8"
     " line_rasterization load_store_op_none maintenance1 maintenance2 maintenance3 maintenance4 maintenance5"
     " maintenance6 maintenance7 maintenance8 maintenance9 map_memory2 multiview pipeline_executable_properties"
     " pipeline_library portability_subset present_id present_id2 present_mode_fifo_latest_ready present_wait"
     " present_wait2 push_descriptor ray_query ray_tracing_maintenance1 ray_tracing_pipeline"
     " ray_tracing_position_fetch relaxed_block_layout robustness2 sampler_mirror_clamp_to_edge"
     " sampler_ycbcr_conversion separate_depth_stencil_layouts shader_atomic_int64 shader_bfloat16 shader_clock"
     " shader_draw_parameters shader_expect_assume shader_float16_int8 shader_float_controls shader_float_controls2"
     " shader_fma shader_integer_dot_product shader_maximal_reconvergence shader_non_semantic_info"
     " shader_quad_control shader_relaxed_extended_instruction shader_subgroup_extended_types"
     " shader_subgroup_rotate shader_subgroup_uniform_control_flow shader_terminate_invocation"
     " shared_presentable_image spirv_1_4 storage_buffer_storage_class swapchain swapchain_maintenance1"
     " swapchain_mutable_format synchronization2 timeline_semaphore unified_image_layouts"
     " uniform_buffer_standard_layout variable_pointers vertex_attribute_divisor vulkan_memory_model"
     " workgroup_memory_explicit_layout zero_initialize_workgroup_memory "},
    {"VK_EXT_",
     " 4444_formats astc_decode_mode attachment_feedback_loop_dynamic_state attachment_feedback_loop_layout"
     " blend_operation_advanced border_color_swizzle buffer_device_address calibrated_timestamps color_write_enable"
     " conditional_rendering conservative_rasterization custom_border_color debug_marker depth_bias_control"
     " depth_clamp_control depth_clamp_zero_one depth_clip_control depth_clip_enable depth_range_unrestricted"
     " descriptor_buffer descriptor_indexing device_fault device_memory_report discard_rectangles display_control"
     " dynamic_rendering_unused_attachments extended_dynamic_state extended_dynamic_state2 extended_dynamic_state3"
     " external_memory_acquire_unmodified external_memory_dma_buf external_memory_host filter_cubic"
     " fragment_density_map fragment_density_map2 fragment_shader_interlock frame_boundary global_priority"
     " global_priority_query graphics_pipeline_library hdr_metadata host_image_copy host_query_reset"
     " image_2d_view_of_3d image_compression_control image_compression_control_swapchain image_drm_format_modifier"
     " image_robustness image_sliced_view_of_3d image_view_min_lod index_type_uint8 inline_uniform_block"
     " legacy_dithering legacy_vertex_attributes line_rasterization load_store_op_none map_memory_placed"
     " memory_budget memory_priority mesh_shader multi_draw multisampled_render_to_single_sampled"
     " mutable_descriptor_type nested_command_buffer non_seamless_cube_map pageable_device_local_memory"
     " pci_bus_info physical_device_drm pipeline_creation_cache_control pipeline_creation_feedback"
     " pipeline_properties pipeline_robustness post_depth_coverage present_mode_fifo_latest_ready"
     " primitive_topology_list_restart primitives_generated_query private_data provoking_vertex"
     " queue_family_foreign rasterization_order_attachment_access rgba10x6_formats robustness2 sample_locations"
     " sampler_filter_minmax scalar_block_layout separate_stencil_usage shader_atomic_float shader_atomic_float2"
     " shader_demote_to_helper_invocation shader_float8 shader_image_atomic_int64 shader_long_vector"
     " shader_module_identifier shader_object shader_replicated_composites shader_stencil_export"
     " shader_subgroup_ballot shader_subgroup_vote shader_viewport_index_layer subgroup_size_control"
     " swapchain_maintenance1 texel_buffer_alignment texture_compression_astc_hdr tooling_info transform_feedback"
     " validation_cache vertex_attribute_divisor vertex_attribute_robustness vertex_input_dynamic_state"
     " ycbcr_2plane_444_formats ycbcr_image_arrays zero_initialize_device_memory "},
    {"VK_AMD_",
     " buffer_marker device_coherent_memory draw_indirect_count gpu_shader_half_float gpu_shader_int16"
     " shader_ballot shader_core_properties shader_core_properties2 shader_trinary_minmax "},
    {"VK_NV_",
     " compute_shader_derivatives cooperative_matrix cooperative_matrix2 dedicated_allocation shader_sm_builtins"
     " shader_subgroup_partitioned "},
    {"VK_GOOGLE_",
     " decorate_string display_timing hlsl_functionality1 user_type "},
    {"VK_IMG_",
     " filter_cubic "},
    {"VK_INTEL_",
     " shader_integer_functions2 "},
    {"VK_VALVE_",
     " mutable_descriptor_type "},
};
// clang-format on

} // namespace

bool is_reviewed(const std::string &extension) {
    for (const auto &[prefix, names] : reviewed_extensions)
        if (extension.rfind(prefix, 0) == 0)
            return std::strstr(names, (" " + extension.substr(std::strlen(prefix)) + " ").c_str()) != nullptr;
    return false;
}

} // namespace predraw
