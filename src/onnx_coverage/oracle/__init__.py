"""What the specification says a model gives. `expected` gives values or abstains; `evaluator` computes them."""
