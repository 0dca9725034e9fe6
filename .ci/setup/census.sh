# For the census's raw output, and for tests that mount in a host's namespace.
apt_install mount openssl pciutils procps
