"""What every package needs: errors, progress, threads, the cluster, checkpoints and atomic outputs."""
