"""Shows whether the stages' work grows with the threads. See --help."""

from benchmark.many_threads import main

main()
