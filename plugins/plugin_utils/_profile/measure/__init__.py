"""Takes readings from the kernel, on the controller and on managed nodes."""
