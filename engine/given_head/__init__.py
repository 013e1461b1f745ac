"""Looks and blinks for a head that keeps its own animation, as a capture or keys have given it.

They are read from the head's turns and rests, in place of being chosen by attention. Each depends
only on the scene within about two seconds of it.

fixations   when the eyes jump, and to which direction
looks       what they land on
own_face    the eye motion and the blinks that the animation has already
"""
