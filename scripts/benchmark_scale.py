"""Times the counting stages on a large corpus. See --help."""

from benchmark.scale import main

main()
