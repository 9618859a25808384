"""What `init` finds in folders of files, and the catalog that it makes of that."""
