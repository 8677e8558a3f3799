"""Loads the offloading library argv[1] with ctypes, and prints what it computes."""

import ctypes
import sys

account = ctypes.CDLL(sys.argv[1])
account.deposit(23)
print(account.statement())
