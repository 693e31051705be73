"""The `recbole-ggcf` command. Its files import the heavy libraries only once there is work."""
