"""Checks that a device has what a shader needs. Vulkan leaves that to the application: a driver may crash, or worse,
report statistics for a shader that it could never run.

The pairs come from the table of capabilities in the Vulkan specification's appendix "Vulkan Environment for SPIR-V".
"""

import math
from collections.abc import Iterable

from predraw.device.vulkan.binding import VulkanError
from predraw.device.vulkan.device import Device
from predraw.spirv.reflection import EntryPoint

# Any one of a capability's features or extensions is enough.
_NEEDS = {
    "Geometry": "geometryShader",
    "Tessellation": "tessellationShader",
    "MeshShadingEXT": "meshShader",
    "MeshShadingNV": "VK_NV_mesh_shader",
    "Float16": "shaderFloat16",
    "Float64": "shaderFloat64",
    "Int8": "shaderInt8",
    "Int16": "shaderInt16",
    "Int64": "shaderInt64",
    "Int64Atomics": "shaderBufferInt64Atomics shaderSharedInt64Atomics shaderImageInt64Atomics",
    "Int64ImageEXT": "shaderImageInt64Atomics",
    "BFloat16TypeKHR": "VK_KHR_shader_bfloat16",
    "Float8EXT": "VK_EXT_shader_float8",
    "AtomicFloat16AddEXT": "shaderBufferFloat16AtomicAdd shaderSharedFloat16AtomicAdd",
    "AtomicFloat32AddEXT": "shaderBufferFloat32AtomicAdd shaderSharedFloat32AtomicAdd shaderImageFloat32AtomicAdd",
    "AtomicFloat64AddEXT": "shaderBufferFloat64AtomicAdd shaderSharedFloat64AtomicAdd",
    "AtomicFloat16MinMaxEXT": "shaderBufferFloat16AtomicMinMax shaderSharedFloat16AtomicMinMax",
    "AtomicFloat32MinMaxEXT": "shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax",
    "AtomicFloat64MinMaxEXT": "shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax",
    "StorageBuffer8BitAccess": "storageBuffer8BitAccess",
    "UniformAndStorageBuffer8BitAccess": "uniformAndStorageBuffer8BitAccess",
    "StoragePushConstant8": "storagePushConstant8",
    "StorageBuffer16BitAccess": "storageBuffer16BitAccess",
    "UniformAndStorageBuffer16BitAccess": "uniformAndStorageBuffer16BitAccess",
    "StoragePushConstant16": "storagePushConstant16",
    "StorageInputOutput16": "storageInputOutput16",
    "StorageImageMultisample": "shaderStorageImageMultisample",
    "SparseResidency": "shaderResourceResidency",
    "MinLod": "shaderResourceMinLod",
    "CullDistance": "shaderCullDistance",
    "VariablePointers": "variablePointers",
    "VariablePointersStorageBuffer": "variablePointersStorageBuffer",
    "PhysicalStorageBufferAddresses": "bufferDeviceAddress",
    "VulkanMemoryModel": "vulkanMemoryModel",
    "RuntimeDescriptorArray": "runtimeDescriptorArray",
    "TransformFeedback": "transformFeedback",
    "GeometryStreams": "geometryStreams",
    "StencilExportEXT": "VK_EXT_shader_stencil_export",
    "ShaderClockKHR": "VK_KHR_shader_clock",
    "FragmentBarycentricKHR": "fragmentShaderBarycentric",
    "FragmentShaderPixelInterlockEXT": "fragmentShaderPixelInterlock",
    "FragmentShaderSampleInterlockEXT": "fragmentShaderSampleInterlock",
    "FragmentShadingRateKHR": "VK_KHR_fragment_shading_rate",
    "WorkgroupMemoryExplicitLayoutKHR": "workgroupMemoryExplicitLayout",
    "RayQueryKHR": "rayQuery",
    "CooperativeMatrixKHR": "cooperativeMatrix",
    "CooperativeMatrixNV": "VK_NV_cooperative_matrix",
    "CooperativeMatrixReductionsNV": "VK_NV_cooperative_matrix2",
    "CooperativeMatrixTensorAddressingNV": "VK_NV_cooperative_matrix2",
}
# In the order of VkSubgroupFeatureFlagBits.
_SUBGROUP_CAPABILITIES = tuple(
    f"GroupNonUniform{kind}"
    for kind in ("", "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative", "Clustered", "Quad")
)


def require_capabilities(device: Device, capabilities: Iterable[str]) -> None:
    """Raise `VulkanError` for the first capability that the device is known to lack."""
    for capability in capabilities:
        if capability == "Kernel":
            raise VulkanError("it is an OpenCL kernel, not a Vulkan shader")
        choices = _NEEDS.get(capability, "").split()
        if choices and device.features.isdisjoint(choices) and device.extensions.isdisjoint(choices):
            raise VulkanError(f"the capability {capability} needs {choices[0]}, which this GPU lacks")
        if capability in _SUBGROUP_CAPABILITIES and not (
            device.subgroups.supportedOperations >> _SUBGROUP_CAPABILITIES.index(capability) & 1
        ):
            raise VulkanError(f"this GPU lacks the subgroup operations of the capability {capability}")


def require_workgroup(device: Device, entry: EntryPoint) -> None:
    """Raise `VulkanError` if a compute shader's workgroup, or its shared memory, is too large for the device."""
    if entry.stage != "compute" or (size := entry.workgroup_size) is None:
        return
    if entry.shared_bytes > (has := device.limits.maxComputeSharedMemorySize):
        raise VulkanError(f"it needs {entry.shared_bytes} bytes of shared memory, and this GPU has {has}")
    shown = "x".join(map(str, size))
    if min(size) < 1:
        raise VulkanError(f"its workgroup of {shown} is empty")
    most, extents = device.limits.maxComputeWorkGroupInvocations, list(device.limits.maxComputeWorkGroupSize)
    if math.prod(size) > most or any(wanted > extent for wanted, extent in zip(size, extents, strict=True)):
        limit = f"{'x'.join(map(str, extents))} and {most} invocations"
        raise VulkanError(f"its workgroup of {shown} is past this GPU's limits of {limit}")
