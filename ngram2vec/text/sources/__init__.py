"""The kinds of source. To add one, write a reader that yields `Block`s in a file here, and list it in
`kinds.KINDS`."""
