"""The work behind the methods of `ResponseMatrix`, as functions from one matrix to another."""
