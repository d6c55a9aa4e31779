"""Knowledge graphs, local or remote, as arrays over integer ids."""
