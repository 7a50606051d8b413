"""What a model needs, what the machine has, and the launch numbers that follow."""
