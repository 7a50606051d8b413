"""What the tests build their fakes and tiny models from."""
