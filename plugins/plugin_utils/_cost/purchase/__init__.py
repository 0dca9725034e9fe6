"""What to buy: the bill under Savings Plans, the cheapest commitment, and the one to recommend."""
