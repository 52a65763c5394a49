"""What numba needs: its cache, sparse rows, vectors and LAPACK."""
