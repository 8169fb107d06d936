-- Format 2.

-- Whether its marks were ever set or cleared on request. If so, `analyze` leaves them alone.
ALTER TABLE stored_structures ADD COLUMN pruned BOOLEAN DEFAULT false;

-- Those of a graph's node, but for `latent`: 'selected', 'exposure', 'outcome' and 'adjusted'.
ALTER TABLE stored_variables ADD COLUMN roles VARCHAR[];
