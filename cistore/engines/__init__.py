"""The engines that count rows where they lie."""
