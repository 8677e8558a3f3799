"""What takes root to set up: namespaces, a network, a cluster, Debian trees and a mock GPU."""
