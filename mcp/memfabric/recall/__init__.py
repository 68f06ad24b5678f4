"""The released import paths of two types that `Memory`'s methods take."""
