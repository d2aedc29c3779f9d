"""Real Vulkan drivers: getting them, compiling shaders with them, and running shaders on them."""
