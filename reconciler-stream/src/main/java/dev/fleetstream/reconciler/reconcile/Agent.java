package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Heartbeat;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.reconciler.core.Finding;
import java.util.List;

/** Tells whether a cluster's agent is there. Nobody else can see the cluster, or write to it. */
record Agent(Member member, Facts facts) {
  /** A timer: the agent may have fallen silent. */
  static final String LISTEN = "listen";

  private static final long FIRST_PATIENCE_MILLIS = 60_000;

  static boolean serves(Member member) {
    return member.state.getConnection().getType() == ConnectionType.Agent;
  }

  /** The cluster is reached through an agent from now on. */
  void awaited() {
    heardFor(FIRST_PATIENCE_MILLIS);
    lose(
        "its agent has not reported yet. Apply the manifest that `fleetstream cluster add --agent` prints");
  }

  void heard(Heartbeat heartbeat) {
    member.step.note(Finding.Filtered, "the agent is alive");
    if (!serves(member)) {
      return;
    }
    heardFor(heartbeat.getPatience());
    if (member.state.getAgentSilent()) {
      // It does not know that it was given up, and tells its facts only after a claim.
      member.state.setAgentSilent(false);
      member.relist();
    }
  }

  void listen() {
    MemberState state = member.state;
    if (state.getAgentDue() > member.step.now()) {
      member.step.timers().set(state.getAgentDue(), LISTEN, "");
    } else if (state.getAgentDue() != 0) {
      state.setAgentDue(0);
      // One that has never reported needs other advice.
      if (serves(member) && state.getEpoch() >= 0) {
        state.setAgentSilent(true);
        lose("its agent is silent. Check that it runs, and that it reaches Kafka");
      }
    }
  }

  /** One timer serves many heartbeats: it sets itself again if the deadline has moved. */
  private void heardFor(long patience) {
    MemberState state = member.state;
    long due = member.step.now() + patience;
    if (state.getAgentDue() == 0 || due < state.getAgentDue()) {
      member.step.timers().set(due, LISTEN, "");
    }
    state.setAgentDue(due);
  }

  private void lose(String why) {
    facts.learn(new ClusterFacts(false, why, null, null, List.of(), List.of(), List.of()));
  }
}
