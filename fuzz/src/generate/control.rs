//! Branches and loops.

use super::memory::Address;
use super::{FEW, Generator, MANY};

const MAX_DEPTH: u32 = 4;

#[derive(Clone)]
pub(super) struct Condition {
    pub value: String,
    /// Whether it may differ between the threads of a block.
    varies: bool,
}

/// How a loop counts: `counter` starts at `first`, and goes on by `step` while `test` holds against `last`.
struct Count {
    ty: &'static str,
    first: String,
    last: String,
    step: i32,
    flags: &'static str,
    test: &'static str,
}

impl Generator<'_> {
    pub(super) fn condition(&mut self, may_vary: bool) -> Condition {
        let kind = self.tape.below(if may_vary { 8 } else { 3 });
        let earlier = self.tape.recent(&self.scope.conditions).filter(|condition| may_vary || !condition.varies);
        let (value, against) = match (kind, earlier) {
            (2, Some(condition)) => return condition,
            (0..3, _) => (self.uniform(), self.tape.pick(&["2", "0", "1", "4", "%m"]).into()),
            (3, _) => (self.named("x0"), self.tape.pick(&["1", "0", "3", "%n"]).into()),
            (4, _) => (self.operand(), self.operand()),
            _ => {
                let (value, bits) = (self.expression(1), self.tape.pick(&["1", "3", "6"]));
                (self.binary("and", &value, bits), self.tape.pick(&["0", "1", "2"]).into())
            }
        };
        let test = self.tape.pick(&["eq", "ne", "slt", "ult", "sgt", "ugt", "sle", "uge"]);
        let condition = Condition { value: self.binary(&format!("icmp {test}"), &value, &against), varies: kind >= 3 };
        self.scope.conditions.push(condition.clone());
        condition
    }

    /// Writes code that runs only if the condition holds.
    pub(super) fn when(&mut self, condition: &str, varies: bool, write: impl FnOnce(&mut Self)) {
        let (arm, join) = (self.function.block(), self.function.block());
        self.function.branch(condition, arm, join);
        self.arm(arm, join, varies, write);
        self.function.start(join, false);
    }

    pub(super) fn arm(&mut self, arm: usize, join: usize, varies: bool, write: impl FnOnce(&mut Self)) {
        // Other threads may be in the arm that was written before this one.
        let phases = self.function.state.phases;
        self.function.start(arm, false);
        self.function.state.phases.include(phases);
        self.nested(|this| {
            this.scope.is_divergent |= varies;
            write(this);
        });
        self.function.jump(join);
    }

    pub(super) fn branch(&mut self) {
        if self.scope.depth >= MAX_DEPTH {
            return self.store_statement();
        }
        let Condition { value, varies } = self.condition(true);
        if self.tape.one_in(2) {
            let [first, second, join] = [(); 3].map(|()| self.function.block());
            self.function.branch(&value, first, second);
            [first, second].into_iter().for_each(|arm| self.arm(arm, join, varies, |this| this.list(1..3)));
            self.function.start(join, false);
        } else {
            self.when(&value, varies, |this| this.list(1..3));
        }
    }

    pub(super) fn switch(&mut self) {
        if self.scope.depth >= MAX_DEPTH {
            return self.assign();
        }
        let varies = self.tape.one_in(2);
        let value = if varies { self.operand() } else { self.uniform() };
        let (value, [first, second, join]) = (self.binary("and", &value, "3"), [(); 3].map(|()| self.function.block()));
        let text = format!(
            "switch i32 {value}, label %b{join} [ i32 0, label %b{first} i32 1, label %b{second} i32 3, label %b{first} ]"
        );
        self.function.terminate(text, &[join, first, second, first]);
        let after_first = self.tape.pick(&[join, second]);
        self.arm(first, after_first, varies, |this| this.list(1..2));
        self.arm(second, join, varies, |this| this.list(1..2));
        self.function.start(join, false);
    }

    /// `break` or `continue`, under a condition.
    pub(super) fn leave_loop(&mut self) {
        let Some((latch, exit, stays_together)) = self.scope.exits else { return self.repeat() };
        if stays_together && self.scope.is_divergent {
            return self.assign();
        }
        let (condition, rest) = (self.condition(!stays_together), self.function.block());
        self.function.branch(&condition.value, self.tape.pick(&[exit, latch]), rest);
        self.function.start(rest, false);
    }

    pub(super) fn leave_kernel(&mut self) {
        if self.scope.is_helper {
            return self.assign();
        }
        let may_vary = self.scope.depth == 0;
        let (condition, [exit, rest]) = (self.condition(may_vary), [(); 2].map(|()| self.function.block()));
        self.function.branch(&condition.value, exit, rest);
        self.function.start(exit, false);
        self.finish_kernel();
        self.function.start(rest, false);
        self.scope.is_divergent |= condition.varies && !self.tape.one_in(4);
    }

    /// How often a new loop may run, so that nests stay quick.
    pub(super) fn room(&self) -> u32 {
        let outer: u32 = self.scope.counters.iter().map(|counter| counter.1).product();
        if self.scope.depth >= MAX_DEPTH { 0 } else { MANY * FEW / outer }
    }

    /// A trip count with its bound, and whether it differs between threads.
    fn trips(&mut self, may_vary: bool) -> (String, u32, bool) {
        let (count, most) = if self.room() >= MANY && !self.tape.one_in(3) { ("%n", MANY) } else { ("%m", FEW) };
        match self.tape.below(8) {
            5 => ((1 + self.tape.below(most.min(9))).to_string(), most, false),
            6 if may_vary => {
                let thread = self.named("x0");
                (self.binary("sub", count, &thread), most, true)
            }
            7 if may_vary => {
                let value = self.operand();
                (self.binary("and", &value, if most == MANY { "15" } else { "3" }), most, true)
            }
            _ => (count.into(), most, false),
        }
    }

    fn count_for(&mut self, trips: &str) -> Count {
        let up = Count { ty: "i32", first: "0".into(), last: trips.into(), step: 1, flags: "nsw ", test: "slt" };
        match self.tape.below(12) {
            0..3 => up,
            3 => Count { flags: "nuw nsw ", test: "ne", ..up },
            4 => Count { flags: "", test: "ult", ..up },
            5 => Count { step: self.tape.pick(&[2, 3]), ..up },
            6 => Count { first: self.binary("add", trips, "-1"), last: "0".into(), step: -1, test: "sge", ..up },
            7 => Count {
                first: trips.into(),
                last: "0".into(),
                step: -1,
                flags: "",
                test: self.tape.pick(&["ne", "ugt", "sgt"]),
                ..up
            },
            8 => Count {
                ty: "i64",
                last: self.cast("sext", "i32", trips, "i64"),
                test: self.tape.pick(&["slt", "ne"]),
                ..up
            },
            9 => Count { last: self.binary("add", trips, "-1"), test: "sle", ..up },
            // These two wrap around.
            10 => Count { first: "%x".into(), last: self.binary("add", "%x", trips), flags: "", test: "ne", ..up },
            _ => {
                let last = self.binary("add", "%x", trips);
                let [first, last] = ["%x", &last].map(|bound| self.cast("trunc", "i32", bound, "i8"));
                Count { ty: "i8", first, last, step: 1, flags: "", test: "ne" }
            }
        }
    }

    /// The counter as an `i32` from 0 up to the trip count.
    fn iteration(&mut self, count: &Count, counter: &str) -> String {
        match (count.ty, &*count.first) {
            ("i64", _) => self.cast("trunc", "i64", counter, "i32"),
            ("i8", first) => {
                let done = self.function.value(format!("sub i8 {counter}, {first}"));
                self.cast("zext", "i8", &done, "i32")
            }
            (_, "%x") => self.binary("sub", counter, "%x"),
            _ => counter.into(),
        }
    }

    pub(super) fn repeat(&mut self) {
        if self.room() < FEW {
            return self.accumulate();
        }
        self.repeat_with(|this| this.list(1..5));
    }

    pub(super) fn repeat_with(&mut self, write: impl FnOnce(&mut Self)) {
        let stays_together = !self.tape.one_in(3);
        let (trips, most, varies) = self.trips(!stays_together);
        let count = self.count_for(&trips);
        let Count { ty, ref first, ref last, step, flags, test } = count;
        let walker = self.tape.one_in(5).then(|| self.walker()).flatten();
        let [header, body, latch, exit] = [(); 4].map(|()| self.function.block());
        let tests_first = self.tape.one_in(3);
        // Only a signed test ends a loop whose count is negative.
        if tests_first && test.starts_with('s') {
            self.function.jump(header);
        } else {
            let runs = self.binary("icmp sgt", &trips, "0");
            self.function.branch(&runs, header, exit);
        }
        let (before, barriers, counter) = (self.function.current, self.function.barriers, self.function.name());
        self.function.start(header, true);
        let phases = self.function.state.phases;
        let goes_on = |this: &mut Self, value: &str, target| {
            let holds = this.function.value(format!("icmp {test} {ty} {value}, {last}"));
            this.function.branch(&holds, target, exit);
        };
        if tests_first {
            goes_on(self, &counter, body);
            self.function.start(body, false);
        }
        let walked = walker.as_ref().map(|_| self.function.name());
        self.nested(|this| {
            let iteration = this.iteration(&count, &counter);
            this.scope.counters.push((iteration, most));
            this.scope.is_divergent |= varies || !stays_together;
            this.scope.exits = Some((latch, exit, stays_together));
            let pointer = walked.as_ref().map(|name| format!("{} {name}", this.ptr));
            this.scope.addresses.extend(pointer.map(|pointer| Address { pointer, ty: "i32", is_writable: true }));
            write(this);
            this.function.jump(latch);
            this.function.start(latch, false);
        });
        // The next iteration counts on the state in which the first began.
        if self.function.barriers > barriers && !phases.covers(self.function.state.phases) {
            self.barrier();
        }
        let (next, end) = (self.function.value(format!("add {flags}{ty} {counter}, {step}")), self.function.current);
        self.function.add_phi(header, &counter, ty, &[(first, before), (&next, end)]);
        if let Some((start, walked)) = walker.zip(walked) {
            let further = self.function.value(format!("getelementptr i32, {} {walked}, i64 1", self.ptr));
            self.function.add_phi(header, &walked, self.ptr, &[(&start, before), (&further, end)]);
        }
        if tests_first {
            self.function.jump(header)
        } else {
            goes_on(self, &next, header)
        }
        let phases = self.function.state.phases;
        self.function.start(exit, false);
        self.function.state.phases.include(phases);
    }

    /// A cycle with two entries, which halves a number until it is zero.
    pub(super) fn tangle(&mut self) {
        if self.room() < FEW {
            return self.assign();
        }
        let (value, condition) = (self.operand(), self.condition(true));
        let (start, [first, second, exit]) =
            (self.binary("and", &value, "15"), [(); 3].map(|()| self.function.block()));
        self.function.branch(&condition.value, first, second);
        let before = self.function.current;
        let halves = [(first, second), (second, first)].map(|(block, other)| {
            let (left, phases) = (self.function.name(), self.function.state.phases);
            self.function.start(block, true);
            self.function.state.phases.include(phases);
            self.nested(|this| {
                (this.scope.is_divergent, this.scope.exits) = (true, None);
                let index = this.binary("and", &left, "3");
                this.scope.counters.push((index, FEW));
                this.list(1..3);
            });
            let half = self.binary("lshr", &left, "1");
            let goes_on = self.binary("icmp ne", &half, "0");
            self.function.branch(&goes_on, other, exit);
            (block, left, half, self.function.current)
        });
        for ((block, left, ..), (_, _, half, end)) in halves.iter().zip(halves.iter().rev()) {
            self.function.add_phi(*block, left, "i32", &[(&start, before), (half, *end)]);
        }
        self.function.start(exit, false);
    }
}
