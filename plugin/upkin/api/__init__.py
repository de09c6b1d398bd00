"""Every operation, once: for the commands, the review page, the menus and other people's programs.

`Library` is put together from one class for each subject. They reach the packages below through
lazy attributes (`indexing.scan.scan`), so that a command loads only what it uses.
"""
