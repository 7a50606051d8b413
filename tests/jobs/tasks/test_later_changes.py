"""What later sentences do to a task, on a real model."""

from datetime import date

import pytest

from llmkit import ExtractTasks

MONDAY = date(2026, 6, 1)
MOWER, FLYERS = "Sell the mower by Friday", "Print the flyers"


def tasks(engine, text, **options):
    return ExtractTasks(today=MONDAY, **options).run(engine, text)


def listed(engine, text, **options):
    return [task.task for task in tasks(engine, text, **options)]


def after_two_tasks(later):
    return f"Please sell the mower by Friday. Please print the flyers. {later}"


def talk(*turns):
    return "Mei: Raj, please sell the mower by Friday.\n" + "\n".join([*turns, "Mei: Good.", "Raj: Good."])


@pytest.mark.parametrize(
    "later",
    [
        "Oh and Raj, don't sell the mower.",
        "On second thought, scrap the mower, we use it.",
        "Never mind the mower.",
        "The lawn is growing again, so we won't be selling the mower.",
        "The mower has already been sold.",
        "Ilse wants the mower herself, so cross that off.",
    ],
)
def test_only_the_task_that_is_meant_is_called_off(able_engine, later):
    assert listed(able_engine, after_two_tasks(later)) == [FLYERS]


@pytest.mark.parametrize("later", ["No, don't sell it, we use it.", "Don't do that.", "Disregard that."])
def test_a_pointer_calls_off_the_task_just_before_it(able_engine, later):
    assert listed(able_engine, f"Please sell the mower. {later}") == []


def test_a_task_that_only_seems_called_off_stays_among_the_unsure_ones(able_engine):
    text = "Please sell the mower by Friday. The lawn is a jungle. So skip that."
    assert listed(able_engine, text) == []
    assert MOWER in listed(able_engine, text, unsure=True)


@pytest.mark.parametrize(
    "later",
    [
        "Don't forget it.",
        "Don't let me down.",
        "Has it been done?",
        "Make sure it is done.",
        "Don't sell the van.",
        "Skip",
        "It's already cleaned.",
        "The fair is cancelled.",
        "No need for anything fancy.",
        "If it is already sold, ignore that.",
        "I sold one last year, but nobody paid.",
        "Thursday is too early.",
        "I'll fly home on Monday. Sorry, make that Tuesday.",
        "I am out on Tuesday.",
        "The fair has moved to Sunday.",
        "Just to be clear, it runs well.",
        "Unless it rains, we will be at the fair.",
        "Ilse is running the stall now.",
        "The stall is open daily, except on Sundays.",
        "Pay the plumber, only if the tap is dry.",
    ],
)
def test_words_that_only_look_like_a_change_leave_the_task(able_engine, later):
    first, *_ = tasks(able_engine, f"Raj, please sell the mower by Friday. {later}")
    assert (first.task, first.owner, first.due) == (MOWER, "Raj", "Friday")


@pytest.mark.parametrize(
    "turns",
    [
        ["Raj: Is the fair still on?", "Mei: No, that's cancelled."],
        ["Raj: Is the fair still on Saturday?", "Mei: No, Sunday."],
        ["Raj: Let's skip that.", "Mei: No, we need the money."],
        ["Raj: Can we move it to Sunday?", "Mei: No, the buyer leaves."],
        ["Raj: Sure.", "Ilse: Let me do it.", "Raj: No thanks."],
    ],
)
def test_another_topic_or_a_rejected_idea_leaves_the_task(able_engine, turns):
    first, *_ = tasks(able_engine, talk(*turns))
    assert (first.task, first.owner) == (MOWER, "Raj")


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("Delete the old photos", "They are no longer needed."),
        ("Rebook the flight", "Sorry, the flight was cancelled."),
        ("Release the order", "The order is on hold."),
        ("Restart the laptop", "It's frozen."),
        ("Check the heating", "It is off."),
        ("Proofread the report", "It's finished."),
        ("Attend the fair", "I won't be attending."),
        ("Book the hall by Friday", "It will be on Sunday."),
        ("Pack the box", "Then Ilse will take it."),
        ("Sign the lease", "Ilse has already signed it."),
        ("Fix the gate", "I thought Ilse had already fixed it."),
        ("Review the plan", "I will review it too."),
    ],
)
def test_a_reason_or_a_next_step_leaves_the_task(able_engine, task, reason):
    first, *_ = tasks(able_engine, f"Hi Raj,\n\nPlease {task[0].lower()}{task[1:]}. {reason}\n\nBest,\nMei\n")
    assert first.owner == "Raj"
    assert first.task.lower() in (task.lower(), f"{task} ({reason.removeprefix('Sorry, ')[:-1]})".lower())


@pytest.mark.parametrize(
    "later",
    ["don't sell the mower yet", "hold off on selling the mower for now", "the mower is on hold until Ilse is back"],
)
def test_a_task_on_hold_says_so(able_engine, later):
    assert listed(able_engine, after_two_tasks(f"{later[0].upper()}{later[1:]}.")) == [f"{MOWER} ({later})", FLYERS]


@pytest.mark.parametrize(
    ("task", "later", "limit"),
    [
        ("Pay the plumber", "Do not pay the plumber in cash.", "do not pay the plumber in cash"),
        ("Pay the plumber", "Only if the tap is dry, though.", "only if the tap is dry"),
        ("Pay the plumber", "That is subject to Ilse's approval.", "subject to Ilse's approval"),
        ("Delete the photos", "Don't delete all the photos.", "don't delete all the photos"),
        ("Delete the photos", "Just the blurred ones.", "just the blurred ones"),
        ("Buy milk and eggs", "Forget the milk.", "forget the milk"),
        ("Buy milk and eggs", "So hold off on the milk.", "hold off on the milk"),
    ],
)
def test_a_limit_is_added_in_its_own_words(able_engine, task, later, limit):
    assert listed(able_engine, f"Please {task.lower()}. {later}") == [f"{task} ({limit})"]


@pytest.mark.parametrize(
    "text",
    [
        "Please sell the mower by Friday. Actually, make that Thursday, as I fly on Friday.",
        "Please sell the mower by Friday. The buyer leaves early, so push it to Thursday.",
        after_two_tasks("The mower is now due on Thursday."),
        talk("Raj: Friday is hard. Would Thursday work?", "Mei: Thursday is fine."),
    ],
)
def test_a_task_moves_to_another_day(able_engine, text):
    moved, *others = tasks(able_engine, text)
    assert (moved.task, moved.due_date) == ("Sell the mower by Thursday", date(2026, 6, 4))
    assert [task.task for task in others] in ([], [FLYERS])


@pytest.mark.parametrize(
    "text",
    [
        "Raj will sell the mower by Friday. He has the flu, so Ilse will sell it instead.",
        "Raj will sell the mower by Friday. The mower has been reassigned to Ilse.",
        "Hi Raj,\n\nPlease sell the mower by Friday. Oh, you are away. I'll sell it myself.\n\nBest,\nIlse\n",
        talk("Raj: My week is packed with exams.", "Ilse: I can take it."),
    ],
)
def test_a_task_goes_to_someone_else(able_engine, text):
    assert [(task.task, task.owner) for task in tasks(able_engine, text)] == [(MOWER, "Ilse")]


def test_what_is_asked_for_instead_is_listed(able_engine):
    found = listed(able_engine, "Please print the flyers. Forget the flyers, please order the posters.")
    assert found == ["Order the posters"]


def test_an_open_checkbox_never_changes(able_engine):
    assert listed(able_engine, "- [ ] Print the flyers\n\nThe flyers are on hold. Forget the flyers.\n")[0] == FLYERS


@pytest.mark.parametrize(
    ("answer", "owner", "day"),
    [
        ("Ilse: I'll pick that up.", "Ilse", 5),
        ("Mei: Ilse will handle that.", "Ilse", 5),
        ("Ilse: I can do it on Thursday.", "Ilse", 4),
        ("Ilse: I can't do that.", None, 5),
    ],
)
def test_a_task_without_an_owner_goes_to_who_takes_it(able_engine, answer, owner, day):
    text = f"Raj: Good.\nMei: We need to sell the mower by Friday.\n{answer}\nRaj: Fine.\nMei: Good."
    first, *_ = tasks(able_engine, text, unsure=True)
    assert (first.owner, first.due_date.day) == (owner, day)


def test_who_cannot_keep_a_day_may_name_another(able_engine):
    (task,) = tasks(able_engine, talk("Raj: I can't do Friday, but I can do it on Thursday."))
    assert (task.task, task.owner) == ("Sell the mower by Thursday", "Raj")


@pytest.mark.parametrize(
    ("answer", "day"),
    [
        ("Sure, by Monday.", "Monday"),
        ("Yes. I'll sell it on Monday.", "Monday"),
        ("Sure. I'm out on Monday, by the way.", "Friday"),
        ("Sure. I'll be off on Monday.", "Friday"),
    ],
)
def test_only_a_promise_names_the_day(able_engine, answer, day):
    assert [task.due for task in tasks(able_engine, talk(f"Raj: {answer}"))] == [day]


@pytest.mark.parametrize(
    "text", ["No need to water the beans.", "The fee is already paid.", "Forget it.", "It's done."]
)
def test_calling_off_is_no_task_itself(able_engine, text):
    assert listed(able_engine, text) == []


def test_a_repeated_prohibition_does_not_call_itself_off(able_engine):
    assert listed(able_engine, "Please do not cut the hedge. Again, don't cut the hedge.") == ["Do not cut the hedge"]
