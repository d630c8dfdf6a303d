"""Commands, from `definitions` through the `queue` and the `table` to their `handlers`. Start at `station`."""
