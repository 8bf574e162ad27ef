"""What a functor computes: its graph, its model, and the analyses of both."""
