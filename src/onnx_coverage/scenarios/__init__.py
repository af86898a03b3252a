"""What is asked of each case: execution, and static and dynamic shape inference."""
