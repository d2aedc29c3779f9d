"""A thin layer over Vulkan. Only workers import it, since a driver can take its process down."""
