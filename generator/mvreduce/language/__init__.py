"""What a functor file imports, and the tracing that turns its functions into the model."""
