//! Loops as numerical code has them: over rows, in nests, under conditions, and with an accumulator in memory.

use super::function::Label;
use super::memory::Address;
use super::{FEW, Generator, MANY};

impl Generator<'_> {
    fn word(&mut self, base: &str, index: &str, is_writable: bool) -> Address {
        let extension = self.tape.pick(&["sext", "zext nneg", "zext"]);
        let pointer = self.element("i32", base, index, extension);
        Address { pointer: format!("{} {pointer}", self.ptr), ty: "i32", is_writable }
    }

    /// `(counter + row) * %s + offset`, bracketed in one of the ways that producers choose.
    fn row_index(&mut self, counter: &str) -> String {
        let (row, offset) = (self.tape.below(3).to_string(), self.tape.pick(&["0", "0", "1", "2"]));
        let flags = self.tape.pick(&[" nsw", ""]);
        let [add, sub, mul] = ["add", "sub", "mul"].map(|operation| format!("{operation}{flags}"));
        let rows =
            |this: &mut Self, count: &str| this.at_entry(&format!("rows.{count}"), |_| format!("mul i32 %s, {count}"));
        let start = match self.tape.below(3) {
            0 => {
                let ahead = self.binary(&add, counter, &row);
                self.binary(&mul, &ahead, "%s")
            }
            1 => {
                let (own, further) = (self.binary(&mul, counter, "%s"), rows(self, &row));
                self.binary(&add, &own, &further)
            }
            _ => {
                let ahead = self.binary(&add, counter, "2");
                let (own, back) = (self.binary(&mul, &ahead, "%s"), rows(self, &row));
                self.binary(&sub, &own, &back)
            }
        };
        self.binary(&add, &start, offset)
    }

    /// The word at such an index as strength reduction has it: a start and a step, each extended by itself.
    fn reduced_row(&mut self, base: &str, counter: &str) -> Address {
        let (start, sign) = (self.row_index("0"), self.tape.pick(&[1, -1]));
        let step = self.at_entry(&format!("rows.{sign}"), |_| format!("mul i32 %s, {sign}"));
        let [step, counter] = [&step, counter].map(|value| self.cast("sext", "i32", value, "i64"));
        let travel = [counter, sign.to_string()]
            .iter()
            .fold(step, |all, by| self.function.value(format!("mul i64 {all}, {by}")));
        let row = self.function.value(format!("getelementptr i32, {} {base}, i64 {travel}", self.ptr));
        self.word(&row, &start, true)
    }

    /// Loads and stores a few rows apart, whose rows may be short enough to overlap.
    pub(super) fn walk_rows(&mut self) {
        let (Some(first), Some(second), true) = (self.walker(), self.walker(), self.room() >= FEW) else {
            return self.accumulate();
        };
        let variable = self.variable();
        self.repeat_with(|this| {
            let Some((counter, _)) = this.scope.counters.last().cloned() else { return };
            for _ in 0..2 + this.tape.below(3) {
                let base = this.tape.pick(&[&first, &first, &second]);
                let address = if this.tape.one_in(4) {
                    this.reduced_row(base, &counter)
                } else {
                    let index = this.row_index(&counter);
                    this.word(base, &index, true)
                };
                this.load_or_store(variable, &address);
            }
        });
    }

    /// The iterations that are left over from fours, and then the fours, as a producer unrolls a loop.
    fn unrolled(&mut self, write: impl Fn(&mut Self)) {
        let (flags, [left_over, between, fours, exit]) =
            (self.tape.pick(&[" nsw", ""]), [(); 4].map(|()| self.function.block()));
        let (count, most) = if self.room() >= MANY { ("%n", MANY) } else { ("%m", FEW) };
        let count = self.at_entry(&format!("count.{most}"), |this| {
            this.intrinsic("i32", "smax.i32", &[&format!("i32 {count}"), "i32 0"])
        });
        let rest = self.at_entry(&format!("rest.{most}"), |_| format!("and i32 {count}, 3"));
        let [has_rest, has_fours] = [("ne", &rest, 0), ("ugt", &count, 3)].map(|(test, value, bound)| {
            self.at_entry(&format!("{test}.{most}"), |_| format!("icmp {test} i32 {value}, {bound}"))
        });
        let run =
            |this: &mut Self, (header, after): (Label, Label), runs: &str, first: &str, copies: u32, end: &str| {
                let (before, counter) = (this.function.current, this.function.name());
                this.function.branch(runs, header, after);
                this.function.start(header, true);
                for copy in 0..copies {
                    this.nested(|this| {
                        let iteration = this.binary(&format!("add{flags}"), &counter, &copy.to_string());
                        this.scope.counters.push((iteration, most));
                        write(this);
                    });
                }
                let next = this.binary(&format!("add{flags}"), &counter, &copies.to_string());
                let (goes_on, latch) = (this.binary("icmp ne", &next, end), this.function.current);
                this.function.add_phi(header, &counter, "i32", &[(first, before), (&next, latch)]);
                this.function.branch(&goes_on, header, after);
                this.function.start(after, false);
                let reached = this.function.name();
                this.function.add_phi(after, &reached, "i32", &[(first, before), (&next, latch)]);
                reached
            };
        let reached = run(self, (left_over, between), &has_rest, "0", 1, &rest);
        run(self, (fours, exit), &has_fours, &reached, 4, &count);
    }

    /// An index from all the counters around, of at most `2 * MANY + FEW`.
    fn nest_index(&mut self) -> String {
        let mut counters = self.scope.counters.clone();
        counters.sort_by_key(|counter| counter.1);
        let (Some((long, _)), short) = (counters.pop(), counters.pop()) else { return "0".into() };
        let flags = self.tape.pick(&[" nsw", ""]);
        let scaled = match self.tape.below(5) {
            0 => self.binary(&format!("mul{flags}"), &long, "%s"),
            1 => self.binary(&format!("sub{flags}"), &MANY.to_string(), &long),
            2 => {
                let shifted = self.binary("add", &long, "%x");
                let above = self.combine("smax", &shifted, "0");
                self.combine("smin", &above, "9")
            }
            _ => long,
        };
        let short = short.filter(|short| short.1 <= FEW).map_or("0".into(), |short| short.0);
        self.binary(&format!("add{flags}"), &scaled, &short)
    }

    /// Sums products of a thread's own words and the table's, in a register or in memory.
    pub(super) fn sum_products(&mut self) {
        let (Some(source), Some(target), true) = (self.walker(), self.walker(), self.room() >= FEW) else {
            return self.accumulate();
        };
        let (variable, place) = (self.variable(), self.tape.pick(&["0", "1", "3", "5", "40", "79"]));
        let sum = (!self.tape.one_in(3)).then(|| self.word(&target, place, true));
        if let Some(sum) = sum.as_ref().filter(|_| self.tape.one_in(3)) {
            self.store_to(sum, "0");
        }
        let step = |this: &mut Self| {
            let index = this.nest_index();
            let factor = this.word("%table", &index, false);
            let factor = this.load_from(&factor);
            let add = |this: &mut Self| {
                let index = this.nest_index();
                // A gather whose bounds nothing shows.
                let gathered = this.tape.one_in(4).then(|| {
                    let remainder = this.binary("srem", &factor, "4");
                    this.binary("add", &remainder, "3")
                });
                let own = this.word(&source, &gathered.unwrap_or(index), true);
                let own = this.load_from(&own);
                let product = this.binary("mul", &own, &factor);
                let Some(sum) = &sum else { return this.mix_in(variable, &product) };
                let old = this.load_from(sum);
                let new = this.binary("add", &old, &product);
                this.store_to(sum, &new);
            };
            if this.tape.one_in(3) {
                let bit = this.binary("and", &factor, "4");
                let is_set = this.binary("icmp ne", &bit, "0");
                this.when(&is_set, true, add);
            } else {
                add(this);
            }
        };
        self.repeat_with(|this| match this.tape.below(if this.room() >= FEW { 5 } else { 1 }) {
            0 | 1 => step(this),
            2 => this.unrolled(step),
            _ => this.repeat_with(step),
        });
    }
}
