"""Several people: the consensus, what `auto` buys, a random answerer, and the speed of the loop."""
