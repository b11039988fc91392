//! A value for each instruction of a section, stored only where one is set. A kernel then costs in
//! proportion to its own code, however many others share its section.

use std::ops::{Index, IndexMut};

/// The smallest kernels have about this many instructions.
const PAGE: usize = 256;

#[derive(Clone)]
pub struct Paged<T> {
    /// `pages` starts with the page of this number.
    first: usize,
    pages: Vec<Option<Box<[T; PAGE]>>>,
    unset: T,
}

impl<T: Copy + Default> Default for Paged<T> {
    fn default() -> Self {
        Self {
            first: 0,
            pages: Vec::new(),
            unset: T::default(),
        }
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        match self.pages.get((index / PAGE).wrapping_sub(self.first)) {
            Some(Some(page)) => &page[index % PAGE],
            _ => &self.unset,
        }
    }
}

impl<T: Copy> IndexMut<usize> for Paged<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        let number = index / PAGE;
        if self.pages.is_empty() {
            self.first = number;
        }
        if number < self.first {
            self.pages.splice(..0, vec![None; self.first - number]);
            self.first = number;
        }
        let place = number - self.first;
        if place >= self.pages.len() {
            self.pages.resize(place + 1, None);
        }
        let page = self.pages[place].get_or_insert_with(|| Box::new([self.unset; PAGE]));
        &mut page[index % PAGE]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_like_a_vector_whatever_the_order_of_writes() {
        let mut paged = Paged::default();
        let mut plain = vec![0; 10 * PAGE];
        for index in [5 * PAGE + 1, 8 * PAGE, PAGE - 1, 5 * PAGE, 1] {
            paged[index] = index;
            plain[index] = index;
        }
        assert_eq!(
            (0..plain.len())
                .map(|index| paged[index])
                .collect::<Vec<_>>(),
            plain
        );
    }
}
