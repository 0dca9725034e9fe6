"""The logs of PBS Pro, OpenPBS and Torque."""
