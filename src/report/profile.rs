//! A profile as JSON.

use serde_json::{Value, json};

use crate::analysis::profile::{LineCosts, Profile, Stage, Totals};
use crate::emulator::Costs;

fn add_costs(fields: &mut Value, costs: Costs) {
    fields["bank_conflicts"] = json!(costs.lds_cycles.excess());
    fields["lds_cycles"] = json!(costs.lds_cycles.actual);
    fields["ideal_lds_cycles"] = json!(costs.lds_cycles.ideal);
    fields["segments"] = json!(costs.segments.actual);
    fields["ideal_segments"] = json!(costs.segments.ideal);
}

fn line_json(line: &LineCosts) -> Value {
    let mut fields = json!({
        "line": line.spot.line,
        "offset": line.spot.offset,
        "text": line.text,
        "stage": line.stage,
        "executed": line.executed,
        "active_lanes": line.average_lanes(),
    });
    add_costs(&mut fields, line.costs);
    fields["modelled_stall_cycles"] = json!(line.stalls);
    fields["stalls_for"] = json!(line.stalls_for);
    fields
}

fn totals_json(totals: &Totals) -> Value {
    let mut fields = json!({"instructions": totals.instructions});
    add_costs(&mut fields, totals.costs);
    fields["modelled_cycles"] = json!(totals.cycles);
    fields["modelled_stall_cycles"] = json!(totals.stalls);
    fields["modelled_matrix_cycles"] = json!(totals.matrix_cycles);
    fields
}

pub fn profile_json(profile: &Profile) -> Value {
    let mut stages = Vec::new();
    for (stage, totals) in Stage::ALL.into_iter().zip(&profile.stages) {
        let mut fields = totals_json(totals);
        fields["stage"] = json!(stage);
        stages.push(fields);
    }
    json!({
        "name": profile.name,
        "target": profile.target,
        "launch": profile.flags,
        "work_groups": profile.work_groups,
        "waves_per_group": profile.waves_per_group,
        "instructions": profile.total.instructions,
        "total": totals_json(&profile.total),
        "stages": stages,
        "trips": profile.trips,
        "lines": profile.lines.iter().map(line_json).collect::<Vec<_>>(),
    })
}
