"""Search algorithms that turn a problem into a program: genetic programming and the regression and Boolean solvers."""
