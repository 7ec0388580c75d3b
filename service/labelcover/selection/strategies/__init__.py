"""Each strategy is a function `(problem, request, progress) -> Selection`, with a line in `registry`.

It picks `request.k` nodes, which is at least one, and no more than are eligible. One that `weighs` may get
`problem.costs`, and then picks nodes that cost `request.k` at most.
"""
