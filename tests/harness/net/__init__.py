"""What stands on the network in a test: proxies, and a client that speaks the protocol itself."""
