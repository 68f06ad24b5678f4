"""Operations on whole files."""
