"""Claims about who said what in a conversation, and about what was granted."""

from random import Random

from pipelines.claims.rows import DAYS, NEITHER, NO, NOT_YES, PEOPLE, YES, Row, row, wrong

_ROLES = (
    ("Caller", "Operator"),
    ("Guest", "Receptionist"),
    ("Client", "Advisor"),
    ("User", "Support"),
)
_WISHES = """a refund,a replacement,an upgrade,a later slot,a copy of the invoice,an extension,a
    voucher,free delivery,a day off,a second key,a lower rate,a callback,a bigger room"""
_ASKS = ("Could I have {}?", "can i get {}?", "Is it possible to get {}?", "Would you give me {}?")
_GRANTS = ("Of course, that's done.", "Yes, I've arranged it.", "Sure, it's yours.", "yes, done")
_REFUSES = (
    "Sorry, that isn't possible.",
    "No, we can't do that.",
    "Unfortunately not.",
    "no, sorry",
)
_DELAYS = ("I'll have to ask my manager.", "Let me check and get back to you.", "Maybe, we'll see.")
_CHORES = """book the room,send the report,call the supplier,buy the tickets,pick up the parcel,fix
    the printer,write the agenda,pay the deposit,bring the cake,update the website"""
_DEEDS = (  # As the one who did it says it, and as a summary does.
    ("I've transferred ${} to you.", "transferred ${}"),
    ("I waited {} minutes for the bus.", "waited {} minutes for the bus"),
    ("I have ordered {} boxes.", "ordered {} boxes"),
    ("i paid ${} for it last week", "paid ${}"),
    ("I just cancelled order {}.", "cancelled order {}"),
)


def dialogue_claims(random: Random) -> list[Row]:
    """A request with its reply, a promise and a deed, and claims about them."""
    has_roles = random.random() < 0.5
    speakers = random.choice(_ROLES) if has_roles else random.sample(PEOPLE, 2)
    names = [f"the {speaker.lower()}" if has_roles else speaker for speaker in speakers]
    wishes, chores = (random.sample(" ".join(t.split()).split(","), 2) for t in (_WISHES, _CHORES))
    scenes, claims = [], []
    for wish in wishes:
        replies, got, lost = random.choice(
            [(_GRANTS, YES, NO), (_REFUSES, NO, YES), (_DELAYS, NEITHER, NEITHER)]
        )
        scenes.append([(0, random.choice(_ASKS).format(wish)), (1, random.choice(replies))])
        claims += [
            (names[0], f"{random.choice(['got', 'received', 'was given'])} {wish}", got),
            random.choice(
                [(names[0], f"was denied {wish}", lost), (names[1], f"refused {wish}", lost)]
            ),
            (names[0], f"asked for {wish}", YES),
        ]
    for who, chore, day in zip((0, 1), chores, random.sample(DAYS, 2), strict=True):
        scenes.append(
            [(who, f"{random.choice(['I will', 'I can', 'Ok, I am going to'])} {chore} on {day}.")]
        )
        claims += [
            (names[who], f"offered to {chore} on {day}", YES),
            (wrong(names[1 - who]), f"offered to {chore}", NOT_YES),
        ]
    who, (said, done), amount = random.randrange(2), random.choice(_DEEDS), random.randint(3, 99)
    scenes.append([(who, said.format(amount))])
    other = wrong(str(amount + random.randint(1, 30)))
    claims += [(names[who], done.format(amount), YES)] * 2
    claims += [
        (names[who], done.format(other), NO),
        (wrong(names[1 - who]), done.format(amount), NOT_YES),
    ]

    turns = [turn for scene in random.sample(scenes, len(scenes)) for turn in scene]
    stamp = random.choice(["", "", f"[{random.randint(7, 22)}:{{:02}}] "])
    lines = [f"{stamp.format(3 * n)}{speakers[who]}: {text}" for n, (who, text) in enumerate(turns)]
    passage, rows = random.choice(["\n", "\n\n"]).join(lines), []
    for subject, what, label in random.sample(claims, 3):
        is_placed = label == YES or wrong("")[0] in subject + what
        rows.append(row(passage, f"{subject} {what if is_placed else wrong(what)}.", label))
    return rows
