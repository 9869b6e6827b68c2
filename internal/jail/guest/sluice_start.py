"""Starts the kernel. Python uses cached bytecode only for what is imported."""

import sluice_kernel

sluice_kernel.main()
