"""What keeps any model honest: its domain, its interval, and the signs of a spoiled spectrum."""
