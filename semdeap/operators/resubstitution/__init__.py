"""GDO, which improves a Boolean circuit by resubstitution, and its components."""
