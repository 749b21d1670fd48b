"""An abstract interpreter for shell and sbatch scripts."""
