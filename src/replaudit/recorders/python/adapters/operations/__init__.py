"""Operations that are alike in every library: arithmetic, subscripts and unknown calls."""
