"""Makes copies of a shader that report on a run, or that vary what Vulkan leaves to the driver."""
