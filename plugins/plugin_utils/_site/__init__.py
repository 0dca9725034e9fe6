"""What the site is: its nodes, its workloads and its time zone."""
