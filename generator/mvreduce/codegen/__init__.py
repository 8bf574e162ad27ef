"""From the model to C++ and CUDA: the decisions for each variant, and the templates."""
