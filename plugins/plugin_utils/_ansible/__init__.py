"""What stands between Ansible and the parts. No other code here imports Ansible."""
