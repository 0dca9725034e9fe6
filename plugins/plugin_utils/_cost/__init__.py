"""What a job history would cost on EC2, and the cheapest way to buy it."""
