mod disk;
mod freshness;
mod limits;
mod lookup;
mod random_edits;
mod restart;
