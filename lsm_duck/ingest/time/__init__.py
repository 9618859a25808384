"""From time stamps as files hold them to the steps of a tower."""
